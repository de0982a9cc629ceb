import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { assertStatus, Lab } from "../harness/lab.ts";
import { claim, shell, together, use, verdict } from "../harness/replies.ts";

const guard = (pi) =>
  pi.on("tool_call", ({ toolName, input }) => ({
    block: toolName === "read" && input.path.endsWith("private.txt"),
    reason: "Off limits.",
  }));

describe("the reviewer", () => {
  it("sees through no tool what the session's read may not show", async () => {
    const look = (path) => [use("read", { path }), use("diff", { path })];
    await using lab = await Lab.open({
      neighbour: guard,
      files: { "private.txt": "", "public.txt": "" },
      worker: [shell("echo word hidden > private.txt; echo word open > public.txt"), claim],
      reviewer: [
        together(...look("private.txt"), ...look("public.txt"), use("grep", { pattern: "w[o]rd" })),
        verdict(true),
      ],
    });
    lab.commitAll();
    assertStatus(await lab.run("/goal --audit Ship"), "complete");
    assert.match(lab.reviews[1].news, /Off limits[\s\S]*\+word open[\s\S]*public\.txt:1: word open/);
    assert.doesNotMatch(lab.reviews[1].transcript, /hidden/);
  });

  it("pages through a long diff to its deleted lines", async () => {
    await using lab = await Lab.open({
      files: { list: `${Array.from({ length: 600 }, (_, n) => `line ${n}`).join("\n")}\n` },
      worker: [shell(": > list"), claim],
      reviewer: [
        use("diff", { path: "./list" }),
        ({ news }) => use("diff", { path: "list", offset: Number(/offset (\d+)/.exec(news)[1]) }),
        verdict(true),
      ],
    });
    lab.commitAll();
    assertStatus(await lab.run("/goal --audit Ship"), "complete");
    assert.match(lab.reviews[0].transcript, /list \(changed, \+0 -600\)/);
    assert.equal(lab.reviews[2].transcript.match(/^-line \d+$/gm).length, 600);
  });

  for (const [text, charsPerToken] of [
    ["ordinary", 4],
    ["dense", 1.5],
  ])
    it(`reaches a verdict on a long claim, however much ${text} text it reads`, async () => {
      const contextWindow = 40_000;
      await using lab = await Lab.open({
        model: { contextWindow },
        files: { big: "a line of some length\n".repeat(2000) },
        worker: [use("update_goal", { status: "complete", evidence: "proof ".repeat(50_000) })],
        reviewer({ transcript, news }) {
          if (transcript.length / charsPerToken > contextWindow) return { fail: [400, "context_length_exceeded"] };
          return /Call verdict now/.test(news)
            ? verdict(true)
            : together(...Array(4).fill(use("read", { path: "big" })));
        },
      });
      assertStatus(await lab.run("/goal --audit Ship"), "complete");
    });
});
