/** A tool's input is usually a JSON object, whose commands and code read badly inside quotes. */
function unquoted(text: string): string {
  try {
    const value: unknown = JSON.parse(text);
    if (!value || typeof value !== 'object' || Array.isArray(value)) {
      return text;
    }
    return Object.entries(value)
      .map(([name, part]) => `${name}: ${typeof part === 'string' ? part : JSON.stringify(part)}`)
      .join('\n');
  } catch {
    return text;
  }
}

export function ToolText({ text }: { text?: string }) {
  return text ? <pre tabIndex={0}>{unquoted(text)}</pre> : null;
}
