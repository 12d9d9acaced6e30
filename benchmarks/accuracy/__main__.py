"""Every accuracy figure: python -m benchmarks.accuracy [FOLDER_OF_RUNS] [--stuck FOLDER]"""

import argparse
from pathlib import Path

from benchmarks.accuracy import decisions, errors, runs, scenarios, servers, stuck


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "runs",
        nargs="?",
        type=Path,
        help="a folder with runs.jsonl.gz, labels.jsonl and borderline.jsonl",
    )
    parser.add_argument(
        "--stuck",
        type=Path,
        metavar="FOLDER",
        help="a folder with runs.jsonl.gz, labels.jsonl and prompts.jsonl",
    )
    options = parser.parse_args()
    for folder in (options.runs, options.stuck):
        if folder and not (folder / "runs.jsonl.gz").is_file():
            parser.error(f"{folder} holds no runs.jsonl.gz")

    for name, figures in errors.measure_all().items():
        errors.show(name, figures)
    for file in decisions.FILES:
        decisions.show(file.stem, decisions.measure(file))
    for file in sorted(scenarios.DATA.glob("*.jsonl")):
        scenarios.show(file.stem, scenarios.measure(file))
    roles = servers.score_roles()
    for name, score in (("Roles", roles), ("Outcomes", servers.score_outcomes())):
        right = len(score.answers) - len(score.wrong)
        print(f"{name} right: {right} of {len(score.answers)} ({score.share_right:.1%})")
        for answer in score.wrong:
            print(f"  {answer.case}: {answer.found}, not {answer.expected}")
    print(f"Other tools taken for a web search: {len(servers.false_web_searches(roles))}")
    if options.runs:
        runs.print_runs(options.runs)
        stuck.print_noise(stuck.play_all(options.runs))
    if options.stuck:
        stuck.print_all(options.stuck)


main()
