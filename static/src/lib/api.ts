export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 when the server could not be reached. */
    readonly status: number,
  ) {
    super(message);
  }
}

export function csrfHeader(): Record<string, string> {
  return { "X-CSRFToken": document.cookie.match(/(?:^|; )skinapp_csrf=([^;]+)/)?.[1] ?? "" };
}

/** The first sentence in one of the API's error documents. */
export function errorMessage(body: unknown): string | undefined {
  if (typeof body === "string") return body;
  return Object.values(body ?? {})
    .map(errorMessage)
    .find(Boolean);
}

export async function api<Result>(
  method: string,
  url: string,
  body?: unknown,
  init?: RequestInit,
): Promise<Result> {
  let response: Response;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", ...csrfHeader() },
      body: body === undefined ? undefined : JSON.stringify(body),
      ...init,
    });
  } catch {
    throw new ApiError("The server cannot be reached. Check your connection.", 0);
  }
  if (response.ok) return response.status === 204 ? (undefined as Result) : response.json();
  if (response.status === 401) throw new ApiError("You are signed out. Sign in again.", 401);
  const message = errorMessage(await response.json().catch(() => null));
  throw new ApiError(message ?? `The server failed (error ${response.status}).`, response.status);
}
