"""VBench's seven quality dimensions."""

from dataclasses import replace
from functools import partial

from torch import Tensor

from kinemetric import kernels
from kinemetric.networks import weights
from kinemetric.signals import amt, embeddings, flow, pixels, raft
from kinemetric.signals.musiq import musiq
from kinemetric.suites.dimension import Dimension
from kinemetric.suites.metric import Metric, Options, Plan, Score, Trace, undefined
from kinemetric.suites.vbench.dimensions import PAPER
from kinemetric.video.clip import VideoInfo

BEAUTY = embeddings.text_pairs(
    weights.CLIP_B32,
    ("Beautiful photo.", "Ugly photo."),
    ("Aesthetic photo.", "Not aesthetic photo."),
    ("A beautiful, well composed picture.", "An ugly, badly composed picture."),
    ("An award-winning picture.", "An amateur snapshot."),
    ("A stunning work of art.", "A dull video screenshot."),
)
CLEANNESS = embeddings.text_pairs(
    weights.CLIP_B32,
    ("A detailed photo.", "A blurred photo."),
    ("A photo.", "A noisy, grainy photo."),
    ("A photo.", "A pixelated photo with JPEG artifacts."),
)

SUBJECT = Dimension(
    name="subject_consistency",
    about="Similarity of each frame's DINO features to the previous and the first frame's",
    signals=(embeddings.DINO_B16,),
    terms=kernels.consistency,
    least_frames=2,
    pooled=True,
)
SUBJECT_PORTABLE = replace(
    SUBJECT,
    stand_in="~dino_s16",
    about="Subject consistency on DINO ViT-S/16, a quarter the size of the official network",
    signals=(embeddings.DINO_S16,),
)
BACKGROUND = replace(
    SUBJECT,
    name="background_consistency",
    about="Similarity of each frame's CLIP features to the previous and the first frame's",
    signals=(embeddings.CLIP_B32,),
)
FLICKERING = Dimension(
    name="temporal_flickering",
    about="One minus the mean absolute difference between neighbouring frames",
    signals=(pixels.DIFFERENCE,),
    terms=lambda differences: 1 - differences,
    window=2,
    least_frames=2,
)
SMOOTHNESS = Dimension(
    name="motion_smoothness",
    about="How well AMT-S predicts every other frame from its neighbours",
    signals=(amt.AMT_MIDPOINT_ERROR,),
    terms=lambda errors: 1 - errors,
    window=3,
    step=2,
    least_frames=3,
    least_side=113,
)
SMOOTHNESS_PORTABLE = replace(
    SMOOTHNESS,
    stand_in="~dis",
    about="How well every other frame is predicted from its neighbours, by DIS optical flow",
    signals=(flow.DIS_MIDPOINT_ERROR,),
    least_side=1,
)
DYNAMIC = Dimension(
    name="dynamic_degree",
    about="1 if RAFT finds large motion in a quarter of the video, else 0",
    signals=(raft.RAFT_PEAK_FLOW,),
    terms=lambda peaks: peaks,
    term_name="peak flow in pixels",
    value=lambda peaks, video: kernels.is_dynamic(peaks, video.short_side).to(peaks),
    window=2,
    # By the rule, one frame is always still and two always move, whatever they show.
    least_frames=3,
    least_side=121,
    sample_fps=8,
)
DYNAMIC_PORTABLE = replace(
    DYNAMIC,
    stand_in="~dis",
    about="1 if DIS optical flow finds large motion in a quarter of the video, else 0",
    signals=(flow.DIS_PEAK_FLOW,),
    least_side=1,
)
AESTHETIC = Dimension(
    name="aesthetic_quality",
    about="LAION's aesthetic predictor on CLIP ViT-L/14, averaged over frames",
    signals=(embeddings.CLIP_L14, embeddings.linear_head(weights.LAION_AESTHETIC)),
    terms=lambda features, head: kernels.linear_score(features, head) / 10,
)
AESTHETIC_PORTABLE = replace(
    AESTHETIC,
    stand_in="~clip_b32",
    about="CLIP ViT-B/32's preference for descriptions of a beautiful picture over an ugly one",
    signals=(embeddings.CLIP_B32, BEAUTY),
    terms=kernels.preference,
)
AESTHETIC_SMALL = replace(
    AESTHETIC,
    stand_in="~laion_b32",
    about="LAION's aesthetic predictor for CLIP ViT-B/32, a twentieth of the official one's work",
    signals=(embeddings.CLIP_B32, embeddings.linear_head(weights.LAION_AESTHETIC_B32)),
)
IMAGING = Dimension(
    name="imaging_quality",
    about="MUSIQ's rating of blur, noise and exposure, averaged over frames",
    signals=(musiq("longer"),),
    terms=lambda ratings: ratings / 100,
)
IMAGING_PORTABLE = Dimension(
    name="imaging_quality",
    stand_in="~sharp_clip",
    about="Edge sharpness times CLIP ViT-B/32's belief that the frame is free of blur and noise",
    # Sharpness alone rewards noise, and CLIP alone often misses blur.
    signals=(pixels.SHARPNESS, embeddings.CLIP_B32, CLEANNESS),
    terms=lambda sharpness, features, pairs: sharpness * kernels.preference(features, pairs),
)


def _plan(dimension: Dimension, video: VideoInfo, options: Options) -> Plan:
    if dimension is IMAGING:
        dimension = replace(dimension, signals=(musiq(options.imaging_mode),))
    if reason := dimension.too_small(video):
        return undefined(reason)
    frames = dimension.frames(video)
    if len(frames) < dimension.least_frames:
        return undefined(dimension.too_short(frames, dimension.least_frames))
    requests = dimension.requests(frames)

    def finish(*signals: Tensor) -> Score:
        terms = dimension.terms(*signals)
        spans = requests[0].windows[-len(terms) :]
        worst = spans[int(terms.argmin())]
        # A lone frame is shown after the first, and a triple by the frame that was predicted.
        moments = sorted({0, *worst}) if dimension.window == 1 else worst[:2]
        return Score(
            float(dimension.value(terms, video)),
            weight=len(terms) if dimension.pooled else 1,
            trace=Trace(spans, terms.numpy(), moments),
            note=dimension.note(video),
        )

    return Plan(requests, finish)


METRICS = [
    Metric(
        name=f"vbench.{dimension.name}{dimension.stand_in}",
        about=dimension.about,
        paper=PAPER,
        signals=dimension.signals,
        plan=partial(_plan, dimension),
        curve=dimension.term_name,
        options=("imaging_mode",) if dimension is IMAGING else (),
        factor=100,
        decimals=2,
    )
    for dimension in (
        SUBJECT,
        SUBJECT_PORTABLE,
        BACKGROUND,
        FLICKERING,
        SMOOTHNESS,
        SMOOTHNESS_PORTABLE,
        DYNAMIC,
        DYNAMIC_PORTABLE,
        AESTHETIC,
        AESTHETIC_PORTABLE,
        AESTHETIC_SMALL,
        IMAGING,
        IMAGING_PORTABLE,
    )
]
