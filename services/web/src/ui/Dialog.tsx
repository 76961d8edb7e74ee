import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

import { Button } from './Button';

interface ModalProps {
  label: string;
  look: 'sheet' | 'panel';
  onClose: () => void;
  /** A click outside leaves it open, so that a slip does not lose what was typed. */
  holdsInput?: boolean;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. A sheet is centred, or a bottom drawer on a phone. */
export function Modal({ label, look, onClose, holdsInput, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={look}
      aria-label={label}
      onClose={onClose}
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
