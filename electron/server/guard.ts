// Who may call. Every user of the machine can reach a loopback port, and so can any site that the user's browser shows.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Any port, since a tunnel's may differ from the server's. */
const LOOPBACK_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?$/;

/** False for a name that was only made to resolve to loopback, and for a page of any other origin. */
export function isFromOwnPage({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

/** The token is not a cookie, which a browser would also send to every other port of localhost. */
export function hasToken({ url = '' }: IncomingMessage, token: string): boolean {
  const given = new URLSearchParams(url.split('?')[1]).get('token') ?? '';
  return timingSafeEqual(digest(given), digest(token));
}
