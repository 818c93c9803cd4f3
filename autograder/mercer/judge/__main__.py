"""The judge as a program of its own, for where it cannot be forked. It talks on its standard streams."""

import contextlib
import os

from mercer.judge.process import serve_judge
from mercer.process.channel import Closed, over_pipes

requests, replies = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
nothing = os.open(os.devnull, os.O_RDWR)
os.dup2(nothing, 0)
os.dup2(nothing, 1)
with contextlib.suppress(Closed):
    serve_judge(over_pipes(requests, replies))
os._exit(0)
