/** Slipway's advice, in which backticks mark a command. */
export function Hint({ text = '' }: { text?: string }) {
  return <>{text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>;
}
