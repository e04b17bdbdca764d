import { useState, type ComponentProps } from "react";

interface Props extends ComponentProps<"textarea"> {
  value: string;
  /** Enter then makes a new line, and only leaving the box commits. */
  multiline?: boolean;
  onCommit: (text: string) => void;
}

/** A box whose text counts on Enter or on leaving it. Text that was refused stays, to be mended. */
export function TextBox({ value, multiline = false, onCommit, ...rest }: Props) {
  const [typed, setTyped] = useState<{ over: string; text: string }>();
  if (typed && typed.over !== value) setTyped(undefined);
  const text = typed?.text ?? value;
  const keepsBreaks = multiline || value.includes("\n");
  function commit() {
    if (text !== value) onCommit(text);
  }
  return (
    <textarea
      rows={1}
      spellCheck={false}
      {...rest}
      value={text}
      onChange={(event) =>
        setTyped({ over: value, text: keepsBreaks ? event.target.value : event.target.value.replaceAll("\n", "") })
      }
      onBlur={commit}
      onKeyDown={(event) => {
        if (event.key === "Escape") setTyped(undefined);
        if (event.key !== "Enter" || multiline || event.nativeEvent.isComposing) return;
        event.preventDefault();
        commit();
      }}
    />
  );
}
