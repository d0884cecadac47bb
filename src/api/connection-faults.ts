import { Fault } from "../base/fault.ts";
import type { NoAnswer } from "./answer.ts";

const UNTRUSTED_CERTIFICATE = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_UNTRUSTED/;
/** undici gives a refused tunnel's status only in its message. */
const REFUSED_TUNNEL = /^Proxy response \((\d+)\)/;
const REFUSED_SOCKS_LOGIN = /^UND_ERR_SOCKS5_AUTH/;
const CHECK_LOGIN = "Check the user and password in HTTPS_PROXY.";

/** Says why a call got no answer. The failure's own message names the host, so only its code is shown. */
export function unreachable({ failure, wasSent }: NoAnswer, isProxied: boolean): Fault {
  if (failure instanceof Fault) return failure;
  const code = "code" in failure && typeof failure.code === "string" ? failure.code : "";
  if (UNTRUSTED_CERTIFICATE.test(code)) {
    return misconfigured(
      `The ${isProxied ? "proxy's or the API's" : "API's"} certificate isn't trusted (${code}). ` +
        "If your network inspects TLS, set NODE_EXTRA_CA_CERTS to the file of its CA certificate.",
    );
  }
  if (REFUSED_SOCKS_LOGIN.test(code)) return misconfigured(`The proxy refused the login. ${CHECK_LOGIN}`);
  const tunnelStatus = Number(REFUSED_TUNNEL.exec(failure.message)?.[1]);
  if (tunnelStatus < 500) {
    const advice = tunnelStatus === 407 ? CHECK_LOGIN : "Check HTTPS_PROXY and NO_PROXY.";
    return misconfigured(`The proxy refused a tunnel to the API with status ${tunnelStatus}. ${advice}`);
  }
  const failed = `failed${code && ` (${code})`}`;
  if (!isProxied || wasSent) {
    return new Fault("UPSTREAM_UNAVAILABLE", `The connection to the API ${failed}. Try again shortly.`);
  }
  const problem = tunnelStatus
    ? `The proxy could not reach the API (status ${tunnelStatus})`
    : `The connection through the proxy ${failed}`;
  return new Fault("UPSTREAM_UNAVAILABLE", `${problem}. Try again shortly, or check HTTPS_PROXY.`);
}

/** Only a change of settings will help. */
function misconfigured(message: string): Fault {
  return new Fault("UPSTREAM_UNAVAILABLE", message, { retryable: false });
}
