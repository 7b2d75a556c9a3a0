"""`slabwork serve`: a REST API, a SPARQL endpoint and a web page. It only parses, calls the library and renders."""
