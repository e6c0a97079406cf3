"""The dimensions that read a detector's boxes: objects, their colours and their places."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from kinemetric.signals import detr, grit
from kinemetric.signals.detections import from_row
from kinemetric.signals.signal import Signal, Window
from kinemetric.suites.metric import Case, Metric, Plan, Score, failed
from kinemetric.suites.vbench import rules
from kinemetric.suites.vbench.rules import Found
from kinemetric.suites.vbench.sampled import by_frame, frame_mean, sampled, semantic

Finish = Callable[[list[Found], list[Window]], Score]


@functools.cache
def coco_names() -> list[str]:
    from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

    return FasterRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"]


@dataclass(frozen=True)
class Detector:
    title: str
    stand_in: str
    names: Signal
    colours: Signal

    def object_class(self, case: Case) -> Plan:
        return self._share(self.names, case, [case.object], rules.holds)

    def multiple_objects(self, case: Case) -> Plan:
        return self._share(self.names, case, [case.object, case.object_b], rules.holds)

    def color_bound(self, case: Case) -> Plan:
        rule = partial(rules.has_own_colour, colour=case.color)
        return self._share(self.colours, case, [case.object], rule)

    def color(self, case: Case) -> Plan:
        def finish(frames: list[Found], windows: list[Window]) -> Score:
            known = [*rules.COLOURS.split(), case.color]
            kept = [i for i, f in enumerate(frames) if rules.names_a_colour(f, case.object, known)]
            if not kept:
                return Score(reason="no frame's first box is the object, in a frame with a colour")
            hits = [rules.names_a_colour(frames[i], case.object, [case.color]) for i in kept]
            return frame_mean(hits, [windows[i] for i in kept])

        return self._plan(self.colours, case, [case.object], finish)

    def spatial(self, rule: Callable[..., float], case: Case) -> Plan:
        if not (step := rules.direction(case.relation)):
            return failed(f"the relation must be left, right, top or bottom, not {case.relation!r}")

        def finish(frames: list[Found], windows: list[Window]) -> Score:
            values = [rule(found, case.object, case.object_b, step) for found in frames]
            return frame_mean(values, windows, terms=by_frame(values))

        return self._plan(self.names, case, [case.object, case.object_b], finish)

    def _share(
        self, signal: Signal, case: Case, names: list[str], rule: Callable[..., bool]
    ) -> Plan:
        def finish(frames: list[Found], windows: list[Window]) -> Score:
            return frame_mean([rule(found, *names) for found in frames], windows)

        return self._plan(signal, case, names, finish)

    def _plan(self, signal: Signal, case: Case, names: list[str], finish: Finish) -> Plan:
        unknown = [name for name in names if name not in coco_names()]
        note = (
            f"{self.title} was trained on COCO's 80 names, not on {unknown[0]!r}" if unknown else ""
        )
        # GRiT spells out its names, so it may give others. DETR cannot.
        if note and self.stand_in:
            return failed(note)
        if signal is detr.DETR_COLOURS and case.color.replace("grey", "gray") not in detr.COLOURS:
            return failed(f"the stand-in's colours are {', '.join(detr.COLOURS)}, not {case.color}")
        request = sampled(signal, case)

        def from_rows(rows: list[bytes]) -> Score:
            return replace(finish(list(map(from_row, rows)), list(request.windows)), note=note)

        return Plan([request], from_rows)

    def metrics(self) -> list[Metric]:
        two, placed = "object object_b", "object object_b relation"
        table: list[tuple[str, str, Callable[[Case], Plan], str]] = [
            ("object_class", "{} finds the object", self.object_class, "object"),
            ("multiple_objects", "{} finds both objects", self.multiple_objects, two),
            (
                "color",
                "any of {}'s boxes has the colour, of those whose first box is the object",
                self.color,
                "object color",
            ),
            ("color_bound", "{} finds the object in its colour", self.color_bound, "object color"),
            (
                "spatial_relationship",
                "{} finds two boxes along the relation's axis, in either order",
                partial(self.spatial, rules.on_axis),
                placed,
            ),
            (
                "spatial_directed",
                "{} finds the first object on the named side of the second",
                partial(self.spatial, rules.directed),
                placed,
            ),
        ]
        return [
            semantic(
                name + self.stand_in,
                f"The share of 16 frames in which {about.format(self.title)}",
                (self.colours if "color" in needs else self.names,),
                plan,
                needs,
            )
            for name, about, plan, needs in table
        ]


METRICS = [
    *Detector("GRiT", "", grit.GRIT_NAMES, grit.GRIT_CAPTIONS).metrics(),
    *Detector("DETR", "~detr", detr.DETR_NAMES, detr.DETR_COLOURS).metrics(),
]
