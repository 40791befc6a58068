"""What every command promises, with real processes."""

import os
import signal
import subprocess
from io import StringIO

import pytest
from django.core.management import call_command

from tests.live import MANAGE, Server
from workspace import jobs
from workspace.commands import HomeCommand
from workspace.models import Project

# A command that waits for a job without end, and one that lists the jobs after a server's sweep.
ENDLESS = """
import signal, time
from workspace import commands, jobs

# A shell starts background work with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

@jobs.job("test.endless", jobs.Queue.LONG)
def endless(run):
    print("started", flush=True)
    time.sleep(60)

class Command(commands.HomeCommand):
    def run(self):
        self.wait(jobs.submit(endless, commands.named_project("First"), "Endless"))

Command().handle()
"""
STATES = """
from workspace import jobs, models
jobs.recovery.sweep()
print(*models.Job.objects.values_list("state", flat=True))
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_the_job_of_a_stopped_command_is_not_run_later(home, number):
    server = Server(home)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*MANAGE, "shell", "-v0", "-c", ENDLESS], env=server.env, **pipes) as command:
        assert command.stdout.readline() == "started\n"
        command.send_signal(number)
        said = command.stderr.read()
    assert server.run("shell", "-v0", "-c", STATES).stdout == "cancelled\n"
    assert said == ("" if number == signal.SIGKILL else "Stopped.\n")


def test_ctrl_c_cancels_a_commands_own_job_and_not_one_that_it_joined(project, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(jobs, "wait", interrupt)
    earlier = project.jobs.create(kind="none", title="From the browser", queue="long")
    command = HomeCommand()
    own = project.jobs.create(kind="none", title="From the command", queue="long")
    for job in (earlier, own):
        with pytest.raises(KeyboardInterrupt):
            command.wait(job)
    assert (earlier.state, own.state) == ("queued", "cancelled")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "segmentation", "--project", "Frist"], "no project called “Frist”"),
        (["train", "segmentation", "--project", "First", "--steps", "many"], "--steps"),
        (["add_user", os.fsdecode(b"M\xfcller"), "--project", "First", "--role", "admin"], "cannot be shown"),
        (["add_user", "ada", "--project", os.fsdecode(b"\xff"), "--role", "admin"], "cannot be shown"),
    ],
)
def test_a_failure_is_one_line_and_prints_no_result(home, arguments, cause):
    done = Server(home).run(*arguments, "--json")
    assert done.returncode and not done.stdout
    assert (done.stderr.count("\n"), cause in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize("command", ["train", "predict"])
def test_a_mistyped_project_is_not_made_by_commands_that_need_its_contents(slide, tmp_path, command):
    options = ["--slide", str(slide.pk), "--out", tmp_path / "mask.png"] if command == "predict" else []
    with pytest.raises(SystemExit, match="Choose from: Skin"):
        call_command(command, "segmentation", "--project", "Skim", *options)
    assert Project.objects.count() == 1


def test_a_slide_does_not_depend_on_the_folder_that_it_was_imported_from(
    project, synthetic, tmp_path, monkeypatch
):
    (tmp_path / "a.tif").symlink_to(synthetic.path)
    (tmp_path / "passing").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "passing")
        call_command("import_slides", "../a.tif", "--project", "Skin", stdout=StringIO(), stderr=StringIO())
    (tmp_path / "passing").rmdir()
    assert project.slides.get(name="a.tif").source_path.exists()
