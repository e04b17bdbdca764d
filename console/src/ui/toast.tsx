import { CircleCheck } from "lucide-react";
import { useEffect, useState } from "react";

const toasts = new EventTarget();

/** Confirms, for a few seconds, that something was done. */
export function toast(message: string) {
  toasts.dispatchEvent(new CustomEvent("toast", { detail: message }));
}

export function Toaster() {
  const [message, setMessage] = useState("");
  useEffect(() => {
    let timer: number | undefined;
    function show(event: Event) {
      setMessage((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = window.setTimeout(() => setMessage(""), 4000);
    }
    toasts.addEventListener("toast", show);
    return () => toasts.removeEventListener("toast", show);
  }, []);
  return (
    <div className="toaster" role="status">
      {message && (
        <p>
          <CircleCheck /> {message}
        </p>
      )}
    </div>
  );
}
