"""Input limits, set well above real steps so that a runaway record is refused at once."""

MAX_FILE_BYTES = 10**9  # unpacked; some six million steps
MAX_RECORD_LENGTH = 20_000
MAX_ATOMS = 500  # on each side, as written
MAX_ARROWS = 32
MAX_DRAWN_STEPS = 500  # in one scheme
MAX_NUMBER = 10**15  # of a step, a change or a job: well within the databases' integers
