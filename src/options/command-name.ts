/** Whether the text is one of our commands, however it is spaced or cased. pi itself knows only "/goal ". */
export const isOurCommand = (text: string): boolean => /^\s*\/(goal|make-goal|create-goal)(\s|$)/i.test(text);
