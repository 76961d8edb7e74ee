import type { Session } from '@schema';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import { useEffect, useMemo, useRef } from 'preact/hooks';

import { useCatalog } from '../state/catalog';
import { useStore } from '../state/store';
import { useTask } from '../task/feed';
import { capitalise } from '../ui/wording';
import { redirectInlineStyles } from './inlineStyles';
import { TerminalLink } from './link';

/** A terminal takes Tab and Escape, so this is the keyboard's way out of it. */
function isLeaveKey(event: KeyboardEvent): boolean {
  return event.ctrlKey && event.key === ']';
}

function mount(element: HTMLElement, link: TerminalLink, writable: boolean): () => void {
  const restoreStyles = redirectInlineStyles();
  const { backgroundColor: background, color: foreground, fontFamily } = getComputedStyle(element);
  const terminal = new Terminal({
    disableStdin: !writable,
    fontFamily,
    fontSize: 13,
    scrollback: 5000,
    theme: { background, foreground },
  });
  const fitter = new FitAddon();
  terminal.loadAddon(fitter);
  terminal.open(element);
  terminal.attachCustomKeyEventHandler((event) => {
    if (isLeaveKey(event)) {
      element.parentElement?.querySelector('p')?.focus();
    }
    return !isLeaveKey(event);
  });
  if (writable) {
    const offerSize = () => link.resize(terminal.cols, terminal.rows);
    terminal.onData((text) => link.type(text));
    // Only someone who types here sets the size, so that a glance from a phone disturbs nobody.
    terminal.textarea?.addEventListener('focus', offerSize);
    terminal.onResize(() => element.contains(document.activeElement) && offerSize());
  }
  const observer = new ResizeObserver(() => fitter.fit());
  observer.observe(element);
  void link.show(terminal);
  return () => {
    link.close();
    observer.disconnect();
    terminal.dispose();
    restoreStyles();
  };
}

export function TerminalView({ session }: { session: Session }) {
  const { task } = useTask();
  const writable = useCatalog().can('write_terminal');
  const link = useMemo(() => new TerminalLink({ task_id: task.id, session_id: session.id }), []);
  const { live, problem } = useStore(link);
  const screen = useRef<HTMLDivElement>(null);
  useEffect(() => mount(screen.current as HTMLElement, link, writable), []);
  const words = live
    ? 'Live. Ctrl+] takes the keyboard out of the terminal.'
    : 'No program is running.';
  return (
    <div class="terminal-frame">
      <div class="terminal-screen mono" ref={screen} />
      <p role="status" tabIndex={-1}>
        {problem ? `${capitalise(problem.detail)}.` : live !== undefined && words}
      </p>
    </div>
  );
}
