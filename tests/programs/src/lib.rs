//! Empty. Building it builds the libraries that the programs in `bin` are linked with.
