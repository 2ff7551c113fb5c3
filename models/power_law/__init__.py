"""The power-law detector of Han, Karunasekera and Leckie."""
