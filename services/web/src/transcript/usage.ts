import type { Usage } from '@schema';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });

function describeContext({ context_used: used, context_size: size }: Usage): string {
  return size > 0 ? `${Math.round((100 * used) / size)}% of context used` : '';
}

export function describeUsage(usage: Usage): string {
  const { input_tokens: input, output_tokens: output, cost, currency = '' } = usage;
  return [
    input + output > 0 && `${COMPACT.format(input)} tokens in, ${COMPACT.format(output)} out`,
    describeContext(usage),
    cost > 0 && `${cost.toFixed(cost < 0.1 ? 3 : 2)} ${currency}`,
  ]
    .filter(Boolean)
    .join(' · ');
}
