"""Looking at a repository needs no approval, so nothing that the repository names may run."""

import subprocess

import pytest

MARK = "touch $HOME/ran"
START = """
git init -q r; cd r; echo a > f; git add .; git -c user.name=n -c user.email=e commit -qm first; echo b > f
"""
LAZY = """
git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
git config remote.origin.promisor true
object=$(git rev-parse HEAD^{tree}); rm -f .git/objects/${object:0:2}/${object:2}
"""
TRAPS = {
    "monitor": f"git config core.fsmonitor '{MARK}'",
    "filter": f"echo '* filter=x' > .gitattributes; git config filter.x.clean '{MARK}'",
    "filter in an include": f"""echo '* filter=x' > .gitattributes; git config -f more filter.x.process '{MARK}'
        git config include.path ../more""",
    "filter with a stray byte": f"""printf '* filter=\\xff' > .gitattributes
        git config filter.$'\\xff'.clean '{MARK}'""",
    "filter with a line separator": f"""printf '* filter=a\\x1cb' > .gitattributes
        git config filter.a$'\\x1c'b.clean '{MARK}'""",
    "hook": f"printf '#!/bin/sh\\n{MARK}' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change",
    "pager": f"git config pager.status '{MARK}'; git config pager.log '{MARK}'",
    "lazy fetch": f"{LAZY} git config remote.origin.url .; git config remote.origin.uploadpack '{MARK}; false'",
    "lazy fetch by ssh": f"{LAZY} git config remote.origin.url h:r; git config core.sshCommand '{MARK}; false'",
}


@pytest.mark.parametrize("trap", TRAPS)
def test_git_runs_nothing_that_a_repository_names(local, trap):
    subprocess.run(["bash", "-ec", START + TRAPS[trap]], cwd=local.home, env=local.env, check=True)
    status, log = (local.cli("chat", f"git {verb} in ~/r").stdout for verb in ("status", "log"))
    assert not (local.home / "ran").exists()
    if trap.startswith("filter with"):
        assert "ran nothing" in status
    elif not trap.startswith("lazy"):
        assert " M f" in status and "first" in log


def test_a_folder_that_is_no_repository(local):
    assert "not a git repository" in local.cli("chat", "git status in /usr").stdout
