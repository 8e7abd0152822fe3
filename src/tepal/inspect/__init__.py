"""What the report shows of fitted models, computed here so that the report only draws."""
