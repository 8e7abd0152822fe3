"""The parts of the page: each turns figures into blocks, with a sentence for every chart."""
