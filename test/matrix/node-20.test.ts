// The goalpost command's own tests, on the machine's Node. In CI that is Node 20, the oldest that the command supports.
import { useMachineNode } from "../harness/goalpost.ts";

useMachineNode();
await import("../journeys/command.test.ts");
await import("../journeys/goal-list.test.ts");
await import("../journeys/verify.test.ts");
