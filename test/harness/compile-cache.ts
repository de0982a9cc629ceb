// Each test file is a process that loads much of the source. With this cache, Node strips and compiles it only once.
import { enableCompileCache } from "node:module";

enableCompileCache();
