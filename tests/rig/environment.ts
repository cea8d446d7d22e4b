// Takes from the tests' environment what only slows them down.

/** Node reads these certificates at every start, which takes longer than most of the sample tests do. */
export const CERTIFICATES = { NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS };
delete process.env.NODE_EXTRA_CA_CERTS;
