import { useMutation } from "@tanstack/react-query";
import { codeOf, http, queries, result } from "../api/client";
import { Field } from "../ui/fields";
import logo from "../ui/logo.svg";
import { Failure, Notice } from "../ui/states";

let linkFailed = false;

async function signIn(secret: string) {
  // A header can't hold every character, and no token has the others.
  const Authorization = `Bearer ${secret.trim().replace(/[^!-~]/g, "?")}`;
  await result(http.POST("/api/session", { headers: { Authorization } }));
  await queries.resetQueries();
}

/** The key is in the fragment, which a browser sends to no server. */
export async function signInByLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  await signIn(key).catch(() => {
    linkFailed = true;
  });
}

export function SignIn() {
  const signing = useMutation({ mutationFn: signIn });
  return (
    <main className="sign-in">
      <title>Sign in · GRAPE</title>
      <form className="card stack" action={(form) => signing.mutate(String(form.get("token")))}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to GRAPE</h1>
        {linkFailed && signing.isIdle && (
          <Notice tone="warn">That link has expired, or is another platform's.</Notice>
        )}
        <p className="muted">
          Open the link that the platform printed as it started, or paste the output of{" "}
          <code>grape token</code>.
        </p>
        <Field label="Token">
          <input name="token" type="password" required autoComplete="current-password" />
        </Field>
        {codeOf(signing.error) === "unauthorized" ? (
          <Notice tone="bad">That is not this platform's token.</Notice>
        ) : (
          <Failure error={signing.error} />
        )}
        <button type="submit" className="primary" disabled={signing.isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
