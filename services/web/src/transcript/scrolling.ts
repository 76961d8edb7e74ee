import { useLayoutEffect, useRef, useState } from 'preact/hooks';

import type { TranscriptWindow } from './window';

const NEAR_END_PX = 40;

/** Keeps to the end while the reader is there, and keeps their place while they are not. */
export function useScrolling(source: TranscriptWindow) {
  const scroller = useRef<HTMLDivElement>(null);
  const anchor = useRef<{ element: HTMLElement; offsetPx: number }>();
  const lastTopPx = useRef(0);
  const [away, setAway] = useState(false);

  function settle() {
    const box = scroller.current;
    if (box && source.following) {
      box.scrollTop = box.scrollHeight;
    } else if (box && anchor.current?.element.isConnected) {
      box.scrollTop = anchor.current.element.offsetTop - anchor.current.offsetPx;
    }
    lastTopPx.current = box?.scrollTop ?? 0;
  }

  function onScroll() {
    const box = scroller.current;
    // Our own scrolling, whose event comes late, must not look as if the reader had left.
    if (!box || box.scrollTop === lastTopPx.current) {
      return;
    }
    lastTopPx.current = box.scrollTop;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;
    source.following = atEnd && !source.value.hasLater;
    setAway(!source.following);
    const element = [...box.querySelectorAll<HTMLElement>('.entry')].find(
      (entry) => entry.offsetTop + entry.offsetHeight > box.scrollTop,
    );
    anchor.current = element && { element, offsetPx: element.offsetTop - box.scrollTop };
  }

  function toEnd() {
    source.following = true;
    setAway(false);
    if (source.value.hasLater) {
      source.showLatest();
    }
    settle();
  }

  useLayoutEffect(settle, [source.value.messages]);
  useLayoutEffect(() => {
    const box = scroller.current as HTMLElement;
    const observer = new ResizeObserver(settle);
    [box, ...box.children].forEach((element) => observer.observe(element));
    return () => observer.disconnect();
  }, [source]);

  return { scroller, away, onScroll, toEnd };
}
