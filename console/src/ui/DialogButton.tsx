import { useState, type ComponentProps, type ReactNode } from "react";
import { Button } from "./Button";

interface Props extends ComponentProps<typeof Button> {
  dialog: (close: () => void) => ReactNode;
}

export function DialogButton({ dialog, ...button }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button aria-haspopup="dialog" {...button} onClick={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
