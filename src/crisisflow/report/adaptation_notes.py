"""What `crisisflow adapt` shows."""

from crisisflow.report.blocks import Block, Facts, Note, Sheet


def adaptation_notes(scores: Facts) -> list[Block]:
    header = ["target", "posts", "accuracy before", "after", "macro F1 before", "after"]
    rows = [
        [
            target,
            own["posts"],
            *(own[when].get(m) for m in ("accuracy", "macro_f1") for when in ("before", "after")),
        ]
        for target, own in scores.items()
    ]
    caution = (
        "Each post was answered by a model that saw neither it nor a twin of it. With 200 posts a "
        "score is uncertain by about 0.06 either way, and it holds only for posts like these."
    )
    return [Sheet("adaptation", "Cross-validated scores", header, rows), Note(caution)]
