from fairness_card.cli import main

main(prog_name="fairness-card")
