# Copies SOURCE to COPY, with NEW in place of OLD. Where OLD is gone the copy is unchanged, and the
# test of that mutation fails.
file(READ ${SOURCE} text)
string(REPLACE "${OLD}" "${NEW}" text "${text}")
file(WRITE ${COPY} "#include \"tests/simulation/mutation.h\"\n${text}")
