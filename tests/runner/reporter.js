/** A node:test reporter that writes one line of JSON for each test case that ran. */
export default async function* report(events) {
  for await (const { type, data } of events) {
    const isOutcome = type === 'test:pass' || type === 'test:fail';
    if (isOutcome && data.details?.type !== 'suite' && !data.skip && !data.todo) {
      yield `${JSON.stringify({ name: data.name, ok: type === 'test:pass' })}\n`;
    }
  }
}
