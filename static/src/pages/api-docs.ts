import { csrfHeader } from "../lib/api";

declare const SwaggerUIBundle: (options: object) => void;

SwaggerUIBundle({
  url: "/api/schema/?format=json",
  dom_id: "#docs",
  requestInterceptor: (request: { headers: object }) => ({
    ...request,
    headers: { ...request.headers, ...csrfHeader() },
  }),
});
