import pytest
from hypothesis import given
from hypothesis import strategies as st

from crisisflow.text.cleaning import clean, tokenize


@pytest.mark.parametrize(
    ("raw", "masked"),
    [
        ("ask @county_alerts.", "ask @user."),
        ("RT@county_alerts: go", "RT@user: go"),
        ("@desk.bsky.social and @desk@mastodon.example said", "@user and @user said"),
        ("mail help.desk+aid@relief.example.org now", "mail [email] now"),
        ("call 555-0142", "call [phone]"),
        ("call (202) 555-0142.", "call [phone]."),
        ("call +1 202 555 0142 or +44 (0) 20 7946 0958", "call [phone] or [phone]"),
        ("tel:2025550142/2025550143,2025550144", "tel:[phone],[phone]"),
        ("202–555–0142, 202‑555‑0142, 202/555/0142", "[phone], [phone], [phone]"),
        ("555.0142, (202)-555-0142, 202- 555- 0142", "[phone], [phone], [phone]"),
        ("'o'desk@user-mail.example' or @relief.desk", "'[email]' or @user"),
        ("phone #202.555.0142", "phone #[phone]"),
        ("call ５５５-０１４２", "call [phone]"),
        ("see https://example.org/u/someone?id=2025550142 now", "see [link] now"),
        ("food &amp;amp; water\r\n\tnow", "food & water now"),
    ],
)
def test_personal_details_are_masked(raw, masked):
    assert clean(raw) == masked


@pytest.mark.parametrize(
    "text",
    [
        "magnitude 7.1 at 2025-03-04 10:15:00",
        "on 04.03.2025, 1,250,000 people lost power",
        "the 2024-2025 season cost $1250000",
        "between 2000-3000 homes and 5000000 litres",
        "we are at 10.308208,76.354417",
        "awww...poor people, on 3/14/25 10:15",
        "meet @5pm @ the hall",
    ],
)
def test_numbers_that_identify_nobody_are_kept(text):
    assert clean(text) == text


def test_tokens_leave_out_links_and_mentions_and_split_hashtags():
    text = clean("RT @desk: Don’t cross! #ValleyFlood2025 🌊 3 dead http://example.org/x")
    assert tokenize(text) == ["don't", "cross", "valley", "flood", "2025", "🌊", "3", "dead"]


def test_tokens_in_other_scripts():
    assert tokenize(clean("Наводнение बाढ़ आई 洪水")) == ["наводнение", "बाढ़", "आई", "洪", "水"]


def test_masking_twice_changes_nothing(sample):
    assert [clean(text) for text in sample.texts] == sample.texts


@given(st.text(st.characters(), max_size=200))
def test_any_text_becomes_storable_tokens(text):
    cleaned = clean(text)
    assert cleaned.encode().decode() == cleaned
    assert all(token.split() == [token] for token in tokenize(cleaned))


@given(st.text("aZ1'_ #-@[].", max_size=30))
def test_an_ascii_post_has_the_same_tokens_beside_another_script(post):
    assert tokenize(f"{post} 洪") == [*tokenize(post), "洪"]
