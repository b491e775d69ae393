"""Rules that share each user's attention among creators."""
