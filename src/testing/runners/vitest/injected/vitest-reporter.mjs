// A reporter that reports nothing. It only sets two things for which no option works in every version of vitest.
export default class Settings {
  onInit(vitest) {
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      if (config.snapshotOptions)
        config.snapshotOptions.updateSnapshot = process.env.GOALPOST_TEST_VERSION === "edited" ? "new" : "none";
    }
  }
}
