"""This program runs the job under unittest."""

from .session import Session, read_job
from .unittest_runner import run_unittest

_job = read_job()
run_unittest(Session(_job, _job["copy"]))
