// The names by which pi knows us. Every start of pi loads this.

/** The `customType` of our events, and of our hidden messages to the model. */
export const ENTRY_TYPE = "goalpost";

/** Whether the text is one of our commands, however it is spaced or cased. pi itself knows only "/goal ". */
export const isOurCommand = (text: string): boolean => /^\s*\/(goal|make-goal|create-goal)(\s|$)/i.test(text);
