"""Records until something stops it. Arguments: the file, a limit on its size, a number of frames.

Person k is at (k, step) [m], and one more enters with each frame.
"""

import resource
import signal
import sys

import numpy as np
from recordings import add_frame, make_header

from crowdsim.recording import Recorder, Totals

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
path, (limit, frames) = sys.argv[1], map(int, sys.argv[2:])
if limit:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
try:
    with Recorder(path, make_header()) as recorder:
        print("open", flush=True)
        for step in range(frames):
            ids = np.arange(max(step - 99, 0), step + 1)
            recorder.add_rows("visitors", id=step)
            xy = np.column_stack([ids, np.full(len(ids), step)])
            add_frame(recorder, step, ids, xy, Totals(step + 1, ids[0]))
        sys.stdin.read()
except OSError as error:
    print(error, file=sys.stderr)
    sys.exit(2)
