"""What to type to put an error right."""

from ...curate.errors import CurlyarrowError, Remedy

_ADVICE = {
    Remedy.MAKE_PROJECT: "Make one with `curlyarrow init DIR`, or point to yours with --project.",
    Remedy.IMPORT_STEPS: "Add steps with `curlyarrow import`.",
    Remedy.FIND_STEP: "Find its number with `curlyarrow search`.",
    Remedy.REVIEW_STEPS: "Open `curlyarrow review`.",
    Remedy.LIST_CHANGES: "`curlyarrow history` lists everyone's.",
    Remedy.LIST_MECHANISMS: "`curlyarrow mechanisms` lists them.",
    Remedy.LIST_SNAPSHOTS: "`curlyarrow snapshot list` shows those there are.",
    Remedy.MAKE_SNAPSHOT: "Make one with `curlyarrow snapshot create NAME`.",
    Remedy.INCLUDE_GENERATED: "Ask for generated steps with --generated.",
    Remedy.GENERATE_STEPS: "Add some with `curlyarrow generate`.",
    Remedy.CHECK_FILE: "`curlyarrow check` says why.",
    Remedy.NAME_COLUMN: "Name it with --reaction-column.",
    Remedy.NAME_FORMAT: "Or name one with --format.",
    Remedy.OVERWRITE: "--force replaces a file.",
    Remedy.LIST_MODELS: "`curlyarrow models` lists the trained ones.",
    Remedy.TRAIN_MODEL: "Run `curlyarrow train`, with --model for a kind other than chain.",
    Remedy.PROMOTE_MODEL: "Run `curlyarrow models promote NAME`.",
    Remedy.LIST_JOBS: "`curlyarrow jobs` lists them.",
}


def with_advice(error: CurlyarrowError) -> str:
    return f"{error} {_ADVICE[error.remedy]}" if error.remedy else str(error)
