import { lazy } from './lazy';

export const Markdown = lazy(
  async () => (await import('./MarkdownTree')).MarkdownTree,
  ({ text }: { text: string }) => <div class="prose plain">{text}</div>,
);
