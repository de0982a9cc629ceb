// Reports nothing. It makes two settings for which vitest has no option that every version reads alike.
export default class Settings {
  onInit(vitest) {
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) {
      config.bail = 0;
      if (config.snapshotOptions)
        config.snapshotOptions.updateSnapshot = process.env.GOALPOST_FORM === "edited" ? "new" : "none";
    }
  }
}
