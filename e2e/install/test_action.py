"""The GitHub Action's shell steps, run as a runner would run them. GitHub itself is not involved."""

import os
import re
import subprocess

import pytest
import toolbox
import yaml
from conftest import run

ACTION = yaml.safe_load((toolbox.CHECKOUT / "action.yml").read_text())


def commit(repository, addition):
    with (repository / "dags" / "orders.py").open("a") as file:
        file.write(addition)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "change", cwd=repository)
    return run("git", "rev-parse", "HEAD", cwd=repository).strip()


@pytest.fixture
def action(repository, tmp_path):
    """Runs on a pull request that adds a task and a second fault. Gives the last step and the summary."""
    run("git", "init", cwd=repository)
    (repository / ".dagwright.yaml").write_text("version: 1\ncheck:\n  severities: {parse-time-io: error}\n")
    base = commit(repository, '    old = Variable.get("old", "")\n')
    commit(repository, '    extract.override(task_id="again")()\n    new = Variable.get("new", "")\n')
    runner = {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": toolbox.CHECKOUT}
    runner |= {"GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}

    def run_steps(head="", **given):
        inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | {"base": base} | given
        context = {f"inputs.{name}": value for name, value in inputs.items()}
        context["github.action_path"] = str(toolbox.CHECKOUT)
        context["github.event.pull_request.base.sha"] = inputs["base"]
        context["github.event.pull_request.head.sha"] = head

        def expand(text):
            return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

        runner["GITHUB_STEP_SUMMARY"].write_text("")
        for step in ACTION["runs"]["steps"]:
            if "run" in step:
                env = {**os.environ, **runner, **{name: expand(value) for name, value in step.get("env", {}).items()}}
                folder = expand(step.get("working-directory", str(repository)))
                done = subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=env, capture_output=True, text=True)
        return done, runner["GITHUB_STEP_SUMMARY"].read_text()

    return run_steps


def annotated_lines(done):
    return re.findall(r"^::error file=dags/orders.py,line=(\d+)", done.stdout, re.MULTILINE)


def test_a_pull_request(action, tmp_path):
    done, summary = action(path="dags")
    assert (done.returncode, annotated_lines(done)) == (1, ["18"])
    assert "again" in summary
    assert (tmp_path / "output").read_text().startswith("diff-file=")


def test_a_pull_request_is_not_blamed_for_what_its_base_gained(action, repository):
    def git(*arguments):
        return run(
            "git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments, cwd=repository
        ).strip()

    today = git("rev-parse", "HEAD")
    git("checkout", "--detach", "HEAD^")
    git("commit", "--allow-empty", "-m", "the pull request")
    head = git("rev-parse", "HEAD")
    git("checkout", "--detach", today)
    git("merge", "--no-ff", "-m", "as GitHub makes it", head)
    done, summary = action(path="dags", head=head)
    assert (done.returncode, annotated_lines(done)) == (0, [])
    assert "again" not in summary


def test_a_push_has_no_base(action):
    done, summary = action(base="", **{"fail-on": "never"})
    assert (done.returncode, annotated_lines(done), summary) == (0, ["16", "18"], "")


def test_a_base_that_was_not_fetched(action):
    done, _ = action(base="0" * 40)
    assert done.returncode == 2 and "fetch-depth: 0" in done.stdout


def test_the_documented_workflow(tmp_path):
    page = (toolbox.CHECKOUT / "docs" / "review.md").read_text()
    workflow = tmp_path / ".github" / "workflows" / "dags.yml"
    workflow.parent.mkdir(parents=True)
    text = re.search(r"```yaml\n(on: .*?)```", page, re.DOTALL)[1]
    # Only a local action's inputs are checked.
    workflow.write_text(text.replace("YOUR_ORG/dagwright@main", "./"))
    (tmp_path / "action.yml").write_text((toolbox.CHECKOUT / "action.yml").read_text())
    run("git", "init", cwd=tmp_path)
    run(toolbox.actionlint(), cwd=tmp_path)
