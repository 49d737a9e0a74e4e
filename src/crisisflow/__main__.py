from crisisflow.cli import main

main()
