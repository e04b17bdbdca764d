import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ReactNode } from "react";
import { useCommand } from "../api/queries";
import { Button, IconButton } from "./Button";
import { ErrorNotice } from "./states";

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, select, textarea")?.focus();
    return () => dialog?.close(); // which gives the focus back
  }, []);
  return (
    <dialog ref={ref} data-wide={wide} aria-labelledby={heading} onCancel={onClose}>
      <header>
        <h2 id={heading}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

/** Gives the text of a form's field by its name. */
export type Fields = (name: string) => string;

export function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return (name) => (data.get(name) as string | null) ?? "";
}

interface FormProps extends Props {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  staysOpen?: boolean;
  /** The dialog closes if this succeeds, unless it `staysOpen`. Otherwise it shows the error, and keeps what was typed. */
  onSubmit: (field: Fields) => Promise<unknown>;
}

export function FormDialog({ action, danger, disabled = false, staysOpen, onSubmit, children, ...dialog }: FormProps) {
  const command = useCommand(onSubmit);
  return (
    <Dialog {...dialog}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          command.mutate(fieldsOf(event.currentTarget), { onSuccess: staysOpen ? undefined : dialog.onClose });
        }}
      >
        <div className="dialog-body">{children}</div>
        <footer>
          <ErrorNotice error={command.error} />
          <Button onClick={dialog.onClose}>Close</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} disabled={disabled || command.isPending}>
            {action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
