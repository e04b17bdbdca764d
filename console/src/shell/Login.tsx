import { useMutation } from "@tanstack/react-query";
import { useLocation } from "react-router";
import { path } from "../api/http";
import { Button } from "../ui/Button";
import { fieldsOf } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ErrorNotice, Notice } from "../ui/states";
import logo from "./logo.svg";
import { logIn } from "./session";

const providerErrors = new Map([
  ["expired", "That took too long. Please log in again."],
  ["denied", "Your identity provider refused the login."],
  ["identity", "Your identity provider gave no name or groups that Stride can use. Ask an administrator."],
  ["forbidden", "You are in no domain or group that may use Stride. Ask an administrator."],
  ["unavailable", "Your identity provider cannot be reached. Try again in a moment."],
]);

export function Login({ oidc, linkError }: { oidc: boolean; linkError: Error | null }) {
  const { pathname, search } = useLocation();
  const providerError = providerErrors.get(pathname.replace("/login_error=", ""));
  const login = useMutation({ mutationFn: logIn });
  return (
    <main className="login">
      <title>Log in · Stride</title>
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          login.mutate({ token: fieldsOf(event.currentTarget)("token").trim() });
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>Log in to Stride</h1>
        {providerError && <Notice tone="bad">{providerError}</Notice>}
        <ErrorNotice error={login.error ?? linkError} />
        {oidc && (
          <>
            <a
              className="button"
              data-look="primary"
              href={path`/v1/session/oidc?next=${providerError ? "/" : pathname + search}`}
            >
              Continue with single sign-on
            </a>
            <p className="divider">or</p>
          </>
        )}
        <Field label="Access token" hint="Your administrator can make one for you.">
          <input id="token" name="token" type="password" autoComplete="current-password" required autoFocus={!oidc} />
        </Field>
        <Button type="submit" look={oidc ? undefined : "primary"} disabled={login.isPending}>
          Log in
        </Button>
      </form>
    </main>
  );
}
