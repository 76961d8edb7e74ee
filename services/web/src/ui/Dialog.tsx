import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { Button } from './Button';

interface ModalProps {
  label: string;
  look: 'sheet' | 'panel';
  onClose: () => void;
  /** A click outside leaves it open, so that a slip does not lose what was typed. */
  holdsInput?: boolean;
  /** Called instead of closing it on Escape, or on a phone's back gesture. */
  onEscape?: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. A sheet is centred, or a bottom drawer on a phone. */
export function Modal({ label, look, onClose, holdsInput, onEscape, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);

  function holdOpen(event: Event) {
    if (onEscape) {
      event.preventDefault();
      onEscape();
    }
  }

  // The `close` event comes late: a key may have been pressed, or a successor opened, meanwhile.
  function cancel(event: Event) {
    if (onEscape) {
      holdOpen(event);
    } else {
      onClose();
    }
  }

  return (
    <dialog
      ref={dialog}
      class={look}
      aria-label={label}
      onClose={() => dialog.current && onClose()}
      // Browsers let a page refuse only one `cancel` in a row, but every press of the key.
      onKeyDown={(event) => event.key === 'Escape' && !event.isComposing && holdOpen(event)}
      // A file field's own `cancel` bubbles up to here.
      onCancel={(event) => event.target === dialog.current && cancel(event)}
      onClick={(event) => !holdsInput && event.target === dialog.current && onClose()}
    >
      {children}
    </dialog>
  );
}

export function Dialog(props: Omit<ModalProps, 'look'>) {
  return (
    <Modal {...props} look="sheet">
      <div class="sheet-head">
        <h2>{props.label}</h2>
        <Button look="quiet" icon="close" label="Close" onClick={props.onClose} />
      </div>
      <div class="sheet-body stack">{props.children}</div>
    </Modal>
  );
}
