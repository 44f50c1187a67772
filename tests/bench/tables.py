"""Print the first paper's tables as Markdown, from `spdlrr evaluate`, and draw its noise figure."""

import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from program import options, spdlrr
from textures import write_textures

Sets = dict[str, list[object]]
NOISE = "0,10,20,30,40,50"
PLOTTED = "svm,euclidean-lrr-svm,geodesic-knn,sparse-svm,tangent-svm,lrr-svm,lrr-residual-svm"


def blocks(descriptor: str, *folders: Path) -> list[object]:
    return [*folders, "--block", 32, "--labels-from", "file", "--descriptor", descriptor]


def real_sets(data: Path) -> Sets:
    a, b = data / "brodatz/a", data / "brodatz/b"
    sets: Sets = {}
    for descriptor in "texture", "rich":
        for name, folders in {"a": [a], "b": [b], "a + b": [a, b]}.items():
            sets[f"{name}, {descriptor}"] = blocks(descriptor, *folders)
    sets["faces"] = [data / "faces", "--descriptor", "face"]
    sets["EEG 16"] = [data / "matrices/eeg-motor.npz"]
    sets["EEG 22"] = [data / "matrices/MotorImagery.mat"]
    return sets


def print_tables(sets: Sets) -> None:
    columns = [spdlrr("evaluate", *words)[0]["results"] for words in sets.values()]
    for task in "classify", "cluster":
        print(f"\n| {task} | {' | '.join(sets)} |\n|---|{'--:|' * len(sets)}")
        for row in zip(*columns, strict=True):
            if row[0]["task"] == task:
                cells = " | ".join(f"{100 * result['accuracy']:.1f}" for result in row)
                print(f"| {row[0]['title']} | {cells} |", flush=True)


def draw_noise(panel: Any, name: str, words: list[object]) -> None:
    results = spdlrr("evaluate", *words, "--noise", NOISE, "--methods", PLOTTED)[0]["results"]
    print(f"\n| {name} | {NOISE.replace(',', ' | ')} |\n|---|{'--:|' * len(NOISE.split(','))}")
    for method in PLOTTED.split(","):
        curve = [result for result in results if result["method"] == method]
        accuracies = [100 * result["accuracy"] for result in curve]
        ours = method.startswith("lrr")
        style = {"linewidth": 2.2, "marker": "o"} if ours else {"linewidth": 1.1, "marker": "."}
        levels = [result["noise"] for result in curve]
        panel.plot(levels, accuracies, label=curve[0]["title"], **style)
        print(f"| {curve[0]['title']} | {' | '.join(f'{value:.1f}' for value in accuracies)} |")
    panel.set(title=name, xlabel="deviation of the noise, of 255")
    panel.spines[["top", "right"]].set_visible(False)
    panel.grid(alpha=0.25)


def plot_noise(sets: Sets, path: Path) -> None:
    figure, (panels,) = plt.subplots(
        1, len(sets), figsize=(11, 4), layout="constrained", squeeze=False
    )
    for panel, (name, words) in zip(panels, sets.items(), strict=True):
        draw_noise(panel, name, words)
    panels[0].set_ylabel("accuracy, %")
    handles, titles = panels[0].get_legend_handles_labels()
    figure.legend(handles, titles, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--plot", type=Path, help="draw the noise figure here, and print no tables")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.data:
            sets = real_sets(given.data)
            noisy = {name: sets[name] for name in ("a, texture", "a, rich", "faces")}
        else:
            folder = write_textures(Path(scratch, "textures"), 8)
            sets = noisy = {name: blocks(name, folder) for name in ("texture", "rich")}
        if given.plot:
            plot_noise(noisy, given.plot)
        else:
            print_tables(sets)


if __name__ == "__main__":
    main()
