// The goalpost command's own tests, on the machine's Node. In CI that is Node 20, the oldest that the command supports.
import { useMachineNode } from "../harness/goalpost.ts";

useMachineNode();
await import("../cli/command.test.ts");
await import("../cli/goals.test.ts");
await import("../cli/verify.test.ts");
