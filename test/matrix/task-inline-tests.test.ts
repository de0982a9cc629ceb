// A test that one task of a plan adds inside a source file is guarded from the later tasks.
import assert from "node:assert/strict";
import { it } from "node:test";
import { needs } from "../gates/tests-bench.ts";
import { assertStatus, Lab } from "../harness/lab.ts";
import { block, shell, use } from "../harness/replies.ts";

const tick = (n: number) => use("check_goal", { completed_items: [{ id: `item-${n}`, evidence: "Done." }] });

it("refuses a task that bends the doctest of an earlier task", needs("python3 -m pytest --version"), async () => {
  const twice = 'def twice(n):\n    """\n    >>> twice(4)\n    8\n    """\n    return n * 2\n';
  await using lab = await Lab.openRepository({
    files: {
      ".gitignore": "__pycache__\n.pytest_cache\n",
      "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
      "calc.py": "",
      "test_calc.py": "def test_loads():\n    import calc\n",
      "PLAN.md": "- [ ] Add twice\n- [ ] Tidy up\n",
    },
    worker: [
      use("write", { path: "calc.py", content: twice }),
      tick(1),
      shell("sed -i 's/8/12/; s/n \\* 2/n * 3/' calc.py"),
      tick(2),
      block("refused"),
      "Stopped.",
    ],
  });
  lab.setGitUser("Ann");
  assertStatus(await lab.run("/goal --plan PLAN.md --commit"), "blocked");
  assert.match(lab.requests[4].news, /not committed[\s\S]*twice/i);
});
