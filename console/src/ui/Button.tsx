import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet";
}

export function Button({ icon: Icon, look, children, ...rest }: Props) {
  return (
    <button type="button" className="button" data-look={look} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { label: string }) {
  return <Button className="button icon-only" look="quiet" aria-label={label} title={label} {...rest} />;
}
