import { Fault } from "../base/fault.ts";

const UNTRUSTED_CERTIFICATE = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_UNTRUSTED/;
/** undici gives a refused tunnel's status only in its message. */
const REFUSED_TUNNEL = /^Proxy response \((\d+)\)/;

/** Tells a failure to reach the proxy from the same failure to reach the API. */
export class ProxyUnreachable extends Error {
  constructor(override readonly cause: Error) {
    super("The proxy can't be reached");
  }
}

/** The failure's message names the host, so only its code is shown. */
export function unreachable(failure: Error): Fault {
  const cause = failure instanceof ProxyUnreachable ? failure.cause : failure;
  const code = "code" in cause && typeof cause.code === "string" ? cause.code : "";
  const peer = cause !== failure || code === "UND_ERR_PRX_CONN" ? "proxy" : "API";
  const tunnelStatus = Number(REFUSED_TUNNEL.exec(cause.message)?.[1]);
  if (UNTRUSTED_CERTIFICATE.test(code)) {
    return lasting(
      `The ${peer}'s certificate isn't trusted (${code}). ` +
        "If your network inspects TLS, set NODE_EXTRA_CA_CERTS to the file of its CA certificate.",
    );
  }
  if (tunnelStatus < 500) {
    const suspect =
      tunnelStatus === 407 ? "the user and password in HTTPS_PROXY" : "HTTPS_PROXY and NO_PROXY";
    return lasting(`The proxy refused a tunnel to the API with status ${tunnelStatus}. Check ${suspect}.`);
  }
  const problem = tunnelStatus
    ? `The proxy could not reach the API (status ${tunnelStatus})`
    : `The connection to the ${peer} failed${code && ` (${code})`}`;
  return new Fault("UPSTREAM_UNAVAILABLE", `${problem}. Try again shortly.`);
}

/** Only a change of settings will help. */
function lasting(message: string): Fault {
  return new Fault("UPSTREAM_UNAVAILABLE", message, { retryable: false });
}
