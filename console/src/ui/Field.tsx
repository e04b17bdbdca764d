import type { ReactNode } from "react";

interface Props {
  label: string;
  hint?: string;
  optional?: boolean;
  children: ReactNode;
}

export function Field({ label, hint, optional, children }: Props) {
  return (
    <label className="field">
      <span className="field-label">
        {label} {optional && <small>optional</small>}
      </span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function CommentField() {
  return (
    <Field label="Comment" optional>
      <textarea name="comment" rows={3} />
    </Field>
  );
}

export function UpgradeField() {
  return (
    <label className="check">
      <input type="checkbox" name="version" value="current" /> Move to the workflow's current version first
    </label>
  );
}

export function JsonField({ name, label, hint, example }: { name: string; label: string; hint: string; example: string }) {
  return (
    <Field label={label} hint={hint} optional>
      <textarea className="mono" name={name} rows={4} spellCheck={false} placeholder={example} />
    </Field>
  );
}
